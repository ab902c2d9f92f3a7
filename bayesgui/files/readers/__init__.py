"""One module for each family of data files. `catalogue` lists them."""
