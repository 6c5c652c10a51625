//! The names of RISC-V architectures, such as `rv64i2p1_m2p0_zba1p0`.

use super::FeatureSet;

/// The extensions of one letter, in the order in which a name lists them. Those that start with `z` follow in the
/// order of their second letters.
const LETTERS: &str = "imafdqlcbkjtpvnh";

/// The versions of standard extensions, where they are not 1.0.
const VERSIONS: [(&str, &str); 3] =
    [("2p0", "c m zicntr zicsr zifencei zihintpause zihpm"), ("2p1", "a i"), ("2p2", "d f q")];

/// Parts of an extension that got names of their own later. The whole implies them, and older assemblers reject them.
const PARTS: [(&str, &str); 3] = [("a", "zaamo zalrsc"), ("c", "zca zcd zcf"), ("m", "zmmul")];

/// The vendors whose extensions all have version 1.0.
const VENDORS: [&str; 4] = ["xcv", "xsifive", "xthead", "xventana"];

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// The place of an extension in an architecture's name. Any other feature has none.
fn rank(name: &str) -> Option<(u8, usize)> {
    let letter = |index| LETTERS.find(name.get(index..=index)?);
    match name.as_bytes() {
        [_] => Some((0, letter(0)?)),
        _ if name.contains('-') || name == "sifive7" => None,
        [b'z', ..] => Some((1, letter(1)?)),
        [b's', ..] => Some((2, 0)),
        _ if VENDORS.iter().any(|vendor| name.starts_with(vendor)) => Some((3, 0)),
        _ => None,
    }
}

impl FeatureSet {
    /// The RISC-V extensions among these features, in the order in which a name lists them.
    pub fn extensions(&self) -> Vec<&'static str> {
        let is_part = |name| PARTS.iter().any(|&(whole, parts)| self.has(whole) && lists(parts, name));
        let named = self.iter().chain(["i"]).filter(|name| !is_part(name));
        let mut ranked: Vec<_> = named.filter_map(|name| Some((rank(name)?, name))).collect();
        ranked.sort_unstable();
        ranked.dedup();
        ranked.into_iter().map(|(_, name)| name).collect()
    }

    /// The name of the RISC-V architecture that has those extensions, and registers of `bits` bits.
    pub fn architecture(&self, bits: u32) -> String {
        let version = |name| VERSIONS.iter().find(|(_, names)| lists(names, name)).map_or("1p0", |entry| entry.0);
        let pieces: Vec<_> = self.extensions().iter().map(|name| format!("{name}{}", version(name))).collect();
        format!("rv{bits}{}", pieces.join("_"))
    }

    /// Turns on the extensions in a name such as `rv64gc_zba` or `rv64i2p1_m2p0`, as far as they are known.
    pub fn enable_architecture(&mut self, architecture: &str) {
        for piece in architecture.trim_start_matches("rv").trim_start_matches(is_digit).split('_') {
            let (letters, long) = piece.split_at(piece.find(['s', 'x', 'z']).unwrap_or(piece.len()));
            for letter in letters.matches(|letter: char| letter.is_ascii_lowercase() && letter != 'p') {
                _ = self.apply(if letter == "g" { "i,m,a,d,zifencei" } else { letter });
            }
            let without_minor = long.trim_end_matches(is_digit);
            let with_major = without_minor.strip_suffix('p').filter(|rest| rest.ends_with(is_digit));
            self.enable(with_major.unwrap_or(without_minor).trim_end_matches(is_digit));
        }
    }
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use crate::machine::{FeatureSet, features_of};

    #[test]
    fn a_name_lists_the_implied_extensions_in_their_order() {
        let mut features = FeatureSet::new(features_of("riscv64").unwrap());
        features.apply("+zbb,+svinval,+c,+d,+m,+relax,+zextw-fusion,+zifencei").unwrap();
        features.enable_architecture("rv64i2p1_a2p1_zve32x1p0");
        assert_eq!(
            features.architecture(64),
            "rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_zicsr2p0_zifencei2p0_zbb1p0_zve32x1p0_zvl32b1p0_svinval1p0"
        );
    }

    #[test]
    fn a_name_may_leave_out_versions_and_separators() {
        let mut features = FeatureSet::new(features_of("riscv32").unwrap());
        features.enable_architecture("rv32gczicbop_zba1");
        assert_eq!(features.extensions().join(" "), "i m a f d c zicbop zicsr zifencei zba");
    }
}
