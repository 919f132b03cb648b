"""Parcels as a sheet for a courier's bulk upload."""
