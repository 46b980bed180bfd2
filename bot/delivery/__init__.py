"""From the outbox to the platform: order, retries, quotas and refusals."""
