"""Random problems from models that people fit, judged by checks that need no reference."""
