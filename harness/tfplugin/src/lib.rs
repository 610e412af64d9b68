//! A client for any Terraform provider, as permadiff uses it.
