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

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// The place of a standard extension in an architecture's name. Any other feature has none.
fn rank(name: &str) -> Option<(u8, usize)> {
    let letter = |index| LETTERS.find(name.get(index..=index)?);
    match name.as_bytes() {
        [_] => Some((0, letter(0)?)),
        _ if name.contains('-') || name == "sifive7" => None,
        [b'z', ..] => Some((1, letter(1)?)),
        [b's', ..] => Some((2, 0)),
        _ => None,
    }
}

impl FeatureSet {
    /// The name of the RISC-V architecture that has these standard extensions, and registers of `bits` bits.
    pub fn riscv_architecture(&self, bits: u32) -> String {
        let is_part = |name| PARTS.iter().any(|&(whole, parts)| self.has(whole) && lists(parts, name));
        let named = self.iter().chain(["i"]).filter(|name| !is_part(name));
        let mut ranked: Vec<_> = named.filter_map(|name| Some((rank(name)?, name))).collect();
        ranked.sort_unstable();
        ranked.dedup();
        let version = |name| VERSIONS.iter().find(|(_, names)| lists(names, name)).map_or("1p0", |entry| entry.0);
        let pieces: Vec<_> = ranked.into_iter().map(|(_, name)| format!("{name}{}", version(name))).collect();
        format!("rv{bits}{}", pieces.join("_"))
    }

    /// Turns on the extensions in a name whose pieces all have versions, as LLVM writes it.
    pub fn enable_riscv_architecture(&mut self, architecture: &str) {
        let without_digits = |piece: &'_ str| piece.trim_end_matches(|letter: char| letter.is_ascii_digit()).len();
        for piece in architecture.split('_').skip(1) {
            let major = piece[..without_digits(piece)].strip_suffix('p').unwrap_or(piece);
            self.enable(&major[..without_digits(major)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::machine::{FeatureSet, features_of};

    #[test]
    fn a_name_lists_the_implied_extensions_in_their_order() {
        let mut features = FeatureSet::new(features_of("riscv64").unwrap());
        features.apply("+zbb,+svinval,+c,+d,+m,+relax,+zextw-fusion,+zifencei").unwrap();
        features.enable_riscv_architecture("rv64i2p1_a2p1_zve32x1p0");
        assert_eq!(
            features.riscv_architecture(64),
            "rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_zicsr2p0_zifencei2p0_zbb1p0_zve32x1p0_zvl32b1p0_svinval1p0"
        );
    }
}
