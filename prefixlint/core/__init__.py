"""What every command shares: findings, provider data, token counts and report formats."""
