"""Reading data, and loading and saving projects."""
