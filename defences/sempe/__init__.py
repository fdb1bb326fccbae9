"""The compiler support that SeMPE needs."""
