"""The mill: physics, controllers, sensors, fault injection and the SimPy line.

``spec`` is a mill file, and ``mill`` makes it ready. ``campaign`` plans the slabs. ``rolling.roll_coil`` takes one
through the furnace, ``setup`` and ``finishing_line``, whose ``kernel`` steps the ``physics``. ``faults`` act through
``condition``, and ``labelling`` finds what they did. ``operators`` and the ``recorder`` make a plant's recording.
"""
