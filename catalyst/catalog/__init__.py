"""The databases, tables and views that outlive an application, and how they are stored."""
