"""What any command needs: errors, files, archives, the cache, progress and other programs."""
