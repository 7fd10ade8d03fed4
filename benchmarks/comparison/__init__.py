"""Did a method get worse? Paired differences between two runs or two methods, and a verdict for CI."""
