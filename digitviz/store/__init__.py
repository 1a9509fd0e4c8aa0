"""What is kept on disk: the shipped networks, and the networks and data that the user added."""
