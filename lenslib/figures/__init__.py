"""The book's figures. Each function takes results and returns a matplotlib figure."""
