"""Everything that touches containers. No other package imports PyAV."""
