"""Running the annotator over files: into streams, or into a folder that can be resumed."""
