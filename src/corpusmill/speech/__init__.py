"""Speech: transcribed audio to a Jasper model in MindSpore."""
