"""Feishu and Lark: the long connection on lark-oapi, and the REST calls on httpx."""
