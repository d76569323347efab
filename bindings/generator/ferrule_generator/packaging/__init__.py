"""What every language's packager is given: a job, with its metadata and resources."""
