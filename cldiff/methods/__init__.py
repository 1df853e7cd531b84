"""Every way of enlarging an image, behind one interface."""
