//! Parses the items of a description and their clauses. Each starts with a keyword.

use super::cursor::Cursor;
use super::lex::Kind;
use super::syntax::{
    Body, Clause, Direction, Entry, Expr, Item, Name, Param, Relocation, Requires, Rewrite, Rule, Settings, Statement,
};
use crate::source::Result;

/// The words that start a clause, and so end a list of names before it.
const CLAUSES: [&str; 16] = [
    "requires",
    "does",
    "means",
    "syntax",
    "encode",
    "where",
    "has",
    "cost",
    "expands",
    "inverse",
    "reaches",
    "frame",
    "tests",
    "match",
    "spares",
    "in_memory",
];

impl Cursor<'_> {
    pub fn item(&mut self) -> Result<Item> {
        let keyword = self.name()?;
        Ok(match keyword.text.as_str() {
            "machine" => Item::Machine { name: self.word()?, pointer: self.keyed("pointer")?, order: self.name()? },
            "sigil" => Item::Sigil(self.text()?),
            "feature" => self.feature()?,
            "processor" => Item::Processor { names: self.words_before("has")?, features: self.words_after("has")? },
            "register" => self.register()?,
            "class" => Item::Class { name: self.name()?, bytes: self.optional("bytes")?, members: self.members()? },
            "type" => self.register_type()?,
            "convention" => {
                Item::Convention { name: self.word()?, requires: self.requires()?, settings: self.settings()? }
            }
            "variant" => Item::Variant { name: self.word()?, requires: self.requires()?, settings: self.settings()? },
            "frame" => Item::Frame { requires: self.requires()?, settings: self.settings()? },
            "wave" => Item::Wave(keyword, self.settings()?),
            "target" => Item::Target(self.settings()?),
            "object" => Item::Object { requires: self.requires()?, settings: self.settings()? },
            "relocation" => Item::Relocation(self.relocation()?),
            "dialect" => Item::Dialect(self.settings()?),
            "function" => Item::Function { name: self.text()?, param: self.name()?, value: self.computed("=>")? },
            "mention" => Item::Mention {
                kind: self.name()?,
                unit: self.optional("unit")?,
                modifiers: self.text()?,
                template: self.text()?,
                condition: self.condition()?,
            },
            "constraint" => Item::Constraint { letter: self.text()?, class: self.name()? },
            "specifier" => Item::Specifier { name: self.name()?, syntax: self.text()? },
            "names" => Item::Names { name: self.name()?, words: self.braced(Self::text)? },
            "map" => {
                Item::Map { name: self.name()?, entries: self.braced(|this| Ok((this.name()?, this.operand()?)))? }
            }
            "extern" => Item::Extern(self.words_before("")?),
            "keeps" => Item::Keeps { ty: self.name()?, op: self.name()?, wide: self.keyed("to")? },
            "flag" => Item::Flag { op: self.name()?, code: self.expression()? },
            "copies" => self.copies()?,
            "operand" => Item::Operand(self.entry()?),
            "instruction" => Item::Instruction(self.entry()?),
            "rule" => Item::Rule(self.rule()?),
            "rewrite" => Item::Rewrite(self.rewrite()?),
            "sequence" => {
                Item::Sequence { name: self.path()?.joined(), params: self.params()?, body: self.consequence()? }
            }
            _ => return Err(keyword.is_not("the start of an item or a clause")),
        })
    }

    fn keyed(&mut self, key: &str) -> Result<Name> {
        self.expect(key)?;
        self.word()
    }

    fn computed(&mut self, key: &str) -> Result<Expr> {
        self.expect(key)?;
        self.expression()
    }

    fn optional(&mut self, key: &str) -> Result<Option<Name>> {
        self.eat(key).then(|| self.word()).transpose()
    }

    /// The words up to `stop`, a clause, a symbol or the end of the line.
    fn words_before(&mut self, stop: &str) -> Result<Vec<Name>> {
        let mut words = Vec::new();
        while self.list_goes_on() && !self.is_at(stop) && self.peek().is_some_and(|token| token.kind != Kind::Symbol) {
            words.push(self.word()?);
        }
        Ok(words)
    }

    fn words_after(&mut self, key: &str) -> Result<Vec<Name>> {
        if self.eat(key) { self.words_before("") } else { Ok(Vec::new()) }
    }

    fn list_goes_on(&self) -> bool {
        self.line_goes_on() && !CLAUSES.iter().any(|clause| self.is_at(clause))
    }

    /// `{ items }`, with or without commas.
    fn braced<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("{")?;
        let mut items = Vec::new();
        while !self.eat("}") {
            items.push(item(self)?);
            let _ = self.eat(",") || self.eat(";");
        }
        Ok(items)
    }

    fn feature(&mut self) -> Result<Item> {
        let name = self.name()?;
        let spelling = self.optional("spelled")?.unwrap_or(name.clone());
        Ok(Item::Feature { name, spelling, implies: self.words_after("implies")? })
    }

    fn register(&mut self) -> Result<Item> {
        let (name, encoding, dwarf) = (self.word()?, self.computed("encoding")?, self.computed("dwarf")?);
        let units = self.words_after("units")?;
        let view = |this: &mut Self| {
            let (view, has_text) = (this.name()?, this.peek().is_some_and(|token| token.kind == Kind::Text));
            Ok((view, if has_text { this.text()? } else { name.clone() }))
        };
        let views = if self.is_at("{") { self.braced(view)? } else { Vec::new() };
        Ok(Item::Register { name, encoding, dwarf, units, views })
    }

    /// Registers and inclusive ranges of them.
    fn members(&mut self) -> Result<Vec<(Name, Name)>> {
        self.braced(|this| {
            let first = this.word()?;
            Ok((first.clone(), this.optional("..")?.unwrap_or(first)))
        })
    }

    fn register_type(&mut self) -> Result<Item> {
        let (types, class) = (self.words_before("in")?, self.keyed("in")?);
        Ok(Item::Type { types, class, view: self.optional("view")?, requires: self.requires()? })
    }

    fn settings(&mut self) -> Result<Settings> {
        self.braced(|this| {
            let (key, mut words) = (this.name()?, Vec::new());
            while this.line_goes_on() {
                words.push(if this.second_is(&["<"]) { this.path()?.joined() } else { this.word()? });
            }
            Ok((key, words))
        })
    }

    fn relocation(&mut self) -> Result<Relocation> {
        let (name, number, kind, mut field) = (self.name()?, self.word()?, self.name()?, Vec::new());
        if self.eat("fills") {
            while field.is_empty() || self.list_goes_on() && !self.is_at("spelled") {
                field.push(self.operand()?);
            }
        }
        let condition = self.eat("where").then(|| self.expression()).transpose()?;
        Ok(Relocation { name, number, kind, field, condition, spelling: self.optional("spelled")? })
    }

    fn copies(&mut self) -> Result<Item> {
        let (class, bytes) = (self.name()?, self.keyed("bytes")?);
        Ok(Item::Copies { class, bytes, requires: self.requires()?, instructions: self.braced(Self::path)? })
    }

    fn requires(&mut self) -> Result<Requires> {
        let mut features = Vec::new();
        while self.eat("requires") {
            while self.list_goes_on() && !self.is_at("=>") && !self.is_at("{") {
                let is_present = !self.eat("!");
                features.push((self.name()?, is_present));
            }
        }
        Ok(features)
    }

    fn entry(&mut self) -> Result<Entry> {
        let (path, params, mut clauses) = (self.path()?, self.params()?, Vec::new());
        let starts_frame_item = |this: &Self| this.is_at("frame") && this.second_is(&["{", "requires"]);
        while CLAUSES.iter().any(|clause| self.is_at(clause)) && !starts_frame_item(self) {
            clauses.push((self.place(), self.clause()?));
        }
        Ok(Entry { path, params, clauses })
    }

    fn params(&mut self) -> Result<Vec<Param>> {
        self.expect("(")?;
        self.list(")", Self::param)
    }

    fn param(&mut self) -> Result<Param> {
        let direction = match self.eat("out") {
            true => Direction::Out,
            false if self.eat("early") => Direction::Early,
            false => Direction::In,
        };
        let name = self.name()?;
        self.expect(":")?;
        let (kind, is_optional) = (self.path()?.joined(), self.eat("?"));
        let (place, tie) = (self.optional("in")?, self.optional("=")?);
        let mut memory = None;
        if self.eat("or") {
            let is_aligned = self.eat("aligned");
            memory = Some((self.path()?.joined(), is_aligned));
        }
        Ok(Param { direction, name, kind, is_optional, place, tie, memory })
    }

    fn clause(&mut self) -> Result<Clause> {
        if self.is_at("requires") {
            return self.requires().map(Clause::Requires);
        }
        Ok(match self.name()?.text.as_str() {
            "does" => {
                Clause::Does { results: self.assigned()?, pattern: self.expression()?, condition: self.condition()? }
            }
            "means" => Clause::Means { results: self.assigned()?, pattern: self.expression()? },
            "syntax" => Clause::Syntax { template: self.text()?, condition: self.condition()? },
            "encode" => Clause::Encode { groups: self.encoding()?, condition: self.condition()? },
            "where" => Clause::Where(self.expression()?),
            "has" => Clause::Has(self.words_before("")?),
            "cost" => Clause::Cost(self.word()?),
            "expands" => Clause::Expands(self.body()?),
            "inverse" => Clause::Inverse(self.expression()?),
            "reaches" => self.reach()?,
            "frame" => Clause::Frame { base: self.name()?, offset: self.name()?, bytes: self.optional("bytes")? },
            "tests" => Clause::Tests(self.name()?),
            "spares" => Clause::Spares(self.words_before("")?),
            "in_memory" => Clause::InMemory,
            _ => Clause::Match(self.rule()?),
        })
    }

    /// The names in `a, b =`, if that comes next.
    fn assigned(&mut self) -> Result<Vec<Name>> {
        if !self.second_is(&["=", ","]) {
            return Ok(Vec::new());
        }
        self.list("=", Self::name)
    }

    fn condition(&mut self) -> Result<Option<Expr>> {
        self.eat("if").then(|| self.expression()).transpose()
    }

    fn reach(&mut self) -> Result<Clause> {
        let low = self.expression()?;
        self.expect("..")?;
        Ok(Clause::Reaches { low, high: self.expression()?, longer: self.eat("or").then(|| self.path()).transpose()? })
    }

    /// Groups of pieces, separated by commas. A line may break after a comma.
    fn encoding(&mut self) -> Result<Vec<Vec<Expr>>> {
        let mut groups = Vec::new();
        loop {
            let mut pieces = vec![self.operand()?];
            while self.list_goes_on() && !self.is_at(",") && !self.is_at("if") {
                pieces.push(self.operand()?);
            }
            groups.push(pieces);
            if !self.eat(",") {
                return Ok(groups);
            }
        }
    }

    fn rule(&mut self) -> Result<Rule> {
        let (pattern, condition) = (self.expression()?, self.condition()?);
        Ok(Rule { pattern, condition, requires: self.requires()?, arrow: self.place(), body: self.consequence()? })
    }

    fn rewrite(&mut self) -> Result<Rewrite> {
        let is_always = !self.second_is(&["(", "<"]) && self.eat("always");
        let (pattern, pattern_gap) = self.around_gap(Self::expression)?;
        let (condition, requires, arrow) = (self.condition()?, self.requires()?, self.place());
        self.expect("=>")?;
        let (body, result_gap) = self.around_gap(Self::statement)?;
        Ok(Rewrite { is_always, pattern, pattern_gap, condition, requires, arrow, body, result_gap })
    }

    /// One item, or several in braces; and how many come before any `..` among them.
    fn around_gap<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<(Vec<T>, Option<usize>)> {
        if !self.is_at("{") {
            return Ok((vec![item(self)?], None));
        }
        let items = self.braced(|this| if this.eat("..") { Ok(None) } else { item(this).map(Some) })?;
        let gap = items.iter().position(Option::is_none);
        Ok((items.into_iter().flatten().collect(), gap))
    }

    fn consequence(&mut self) -> Result<Body> {
        self.expect("=>")?;
        self.body()
    }

    fn body(&mut self) -> Result<Body> {
        if self.is_at("{") { self.braced(Self::statement) } else { Ok(vec![self.statement()?]) }
    }

    fn statement(&mut self) -> Result<Statement> {
        let names = if self.eat("let") { self.list("=", Self::name)? } else { Vec::new() };
        Ok(Statement { names, value: self.expression()?, condition: self.condition()? })
    }
}
