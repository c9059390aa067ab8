"""A trained model in the forms that are deployed."""
