"""The mill: physics, controllers, sensors, fault injection and the SimPy line."""
