"""Put the app on a Hugging Face Space, or prepare it for use offline."""
