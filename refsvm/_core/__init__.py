"""Problems, models and reports: frozen values, validated once."""
