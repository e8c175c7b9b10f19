"""What the reducing stages share: linear maps, class statistics and recognition trials."""
