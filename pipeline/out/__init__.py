"""What users see in OUT."""
