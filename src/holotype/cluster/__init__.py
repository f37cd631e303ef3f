"""The same job on the machines of a Ray cluster. It needs the extra `cluster`."""
