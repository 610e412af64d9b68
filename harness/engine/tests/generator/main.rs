//! The generator's properties on seeded schemas. The fuzz target `generator` checks them too.

mod properties;

use arbitrary::Unstructured;
use permadiff_engine::generate::bytes;

#[test]
fn every_configuration_fits_its_schema_stays_in_the_run_and_repeats() {
    let mut count = 0;
    for index in 0..300 {
        let bytes = bytes(1, index);
        let configurations = properties::check(&mut Unstructured::new(&bytes));
        assert_eq!(configurations, properties::check(&mut Unstructured::new(&bytes)));
        count += configurations.len();
    }
    assert!(count > 3000, "only {count} configurations were made");
}
