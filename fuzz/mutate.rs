//! Makes new inputs from the seeds, and from earlier ones that a parser still understood.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const MOST_KEPT: usize = 500;
const MAX_BYTES: usize = 256 << 10;
const TOKENS: &str = "\n \r\n \0 é 𝄞 \u{feff} \" ' ` \\ $( ${ $(( )) ) ( <<E <( [[ ]] { } [ ] , : ; | && * ~ = - --> <!-- \\u \\ud800 null {} [] \"\" -1 0 1e999 4294967296 9223372036854775807 18446744073709551615";

pub struct Mutator {
    random: TestRng,
    corpus: Vec<Vec<u8>>,
    seeds: usize,
}

impl Mutator {
    pub fn new(seed: u64, corpus: Vec<Vec<u8>>) -> Self {
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        Self { random, seeds: corpus.len(), corpus }
    }

    pub fn keep(&mut self, input: Vec<u8>) {
        if self.corpus.len() == self.seeds + MOST_KEPT {
            self.corpus.swap_remove(self.random.random_range(self.seeds..self.corpus.len()));
        }
        self.corpus.push(input);
    }

    pub fn next(&mut self) -> Vec<u8> {
        let mut input = self.pick();
        for _ in 0..self.random.random_range(1..4) {
            let place = self.piece(&input);
            let tokens: Vec<_> = TOKENS.split(' ').collect();
            let token = tokens[self.random.random_range(0..tokens.len())].as_bytes();
            let new = match self.random.random_range(0..16) {
                0..3 => Vec::new(),
                3..5 => place.clone().map(|_| self.random.random()).collect(),
                5..8 => token.to_vec(),
                8..10 => [token, &input[place.clone()]].concat(),
                10 => token.repeat(self.random.random_range(2..3000)),
                11 => input[place.clone()].repeat(self.random.random_range(2..200)),
                _ => {
                    let other = self.pick();
                    other[self.piece(&other)].to_vec()
                }
            };
            input.splice(place, new);
            input.truncate(MAX_BYTES);
        }
        input
    }

    /// A seed half of the time, so that the inputs do not drift off.
    fn pick(&mut self) -> Vec<u8> {
        let among = if self.random.random() { self.seeds } else { self.corpus.len() };
        self.corpus[self.random.random_range(0..among)].clone()
    }

    /// Often a whole word or number, whose change leaves the syntax around it intact.
    fn piece(&mut self, input: &[u8]) -> std::ops::Range<usize> {
        let start = self.random.random_range(0..=input.len());
        let word = |bytes: &mut dyn Iterator<Item = &u8>| {
            bytes.take_while(|it| it.is_ascii_alphanumeric()).count()
        };
        match self.random.random_range(0..3) {
            0 => {
                start - word(&mut input[..start].iter().rev())
                    ..start + word(&mut input[start..].iter())
            }
            1 => start..input.len().min(start + 1),
            _ => start..input.len().min(start + self.random.random_range(0..60)),
        }
    }
}
