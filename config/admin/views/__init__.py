"""One module for each group of the admin's pages."""
