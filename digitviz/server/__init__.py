"""What lets one server hold a hall: the queue, its limits, and the settings of the process."""
