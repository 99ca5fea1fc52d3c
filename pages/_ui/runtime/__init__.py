"""What every page relies on: caching, the job queue, progress, the URL and the server."""
