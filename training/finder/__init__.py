"""Training the heads that find targets."""
