"""What people otherwise build: stock Django and DRF serializers over one sorted set.

It has every advantage that is not a design of its own: no key to check, and connections that stay open.
"""
