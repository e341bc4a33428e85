"""Run the worker on another machine, over ssh or adb."""
