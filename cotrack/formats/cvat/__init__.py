"""CVAT XML 1.1, for video and for images."""

# Properties that CVAT stores as XML attributes of a shape, with their defaults. They are kept beside user attributes.
SHAPE_PROPERTIES = {"occluded": "0", "z_order": "0"}
