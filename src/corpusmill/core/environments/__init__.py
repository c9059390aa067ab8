"""The software that each framework's steps run in."""
