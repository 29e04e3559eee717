"""What a corpus holds: its statistics, its lengths, and a balanced split."""
