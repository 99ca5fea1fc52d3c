"""What is minimised: families, penalties, scaling, operators and synthetic problems."""
