"""What a shop knows and its customers leave unsaid: products, prices, delivery charges and defaults."""
