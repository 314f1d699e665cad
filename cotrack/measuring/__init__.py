"""From tracks to motion in real units: positions, derivatives, angles, zones and fits."""
