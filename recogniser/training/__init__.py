"""Training a system from utterances in memory. `system.train_system` shows the steps in their order."""
