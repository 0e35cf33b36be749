"""The leases and progress reports of long jobs."""
