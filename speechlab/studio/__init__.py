"""What contributors see."""
