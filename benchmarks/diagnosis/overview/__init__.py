"""Many coils at a glance. The control room and ``millbench diagnose`` show the same table and charts."""
