"""The measurements behind the manual's tables. They are not installed with the package."""
