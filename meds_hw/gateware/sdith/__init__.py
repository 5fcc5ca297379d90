"""SDitH's engine: Keccak cores that are never idle, and the sums and products behind them."""
