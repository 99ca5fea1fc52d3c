"""The course: its content, the numbers that it quotes, and the card that shows it on every page."""
