"""Discovering groups of variables from many related tasks."""
