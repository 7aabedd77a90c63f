# A Dask scheduler that is already running. Its workers need this avfuse, OUT, and one thread each.
scheduler: dask
# address: tls://scheduler.example.org:8786
# tls: {ca: keys/ca.pem, cert: keys/client.pem, key: keys/client.key}
