//! The node kinds and field names of tree-sitter's C and C++ grammars that the front end tells apart.

use strum::EnumString;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    #[default]
    Other,
    /// Text that does not parse, a token that is missing, or nesting too deep to follow.
    #[strum(serialize = "ERROR")]
    Error,
    /// A directive that stands where a statement may, with any statement that it governs as its body.
    Directive,
    AbstractArrayDeclarator,
    AbstractFunctionDeclarator,
    AbstractParenthesizedDeclarator,
    AbstractPointerDeclarator,
    AbstractReferenceDeclarator,
    AccessSpecifier,
    AliasDeclaration,
    AlignofExpression,
    ArgumentList,
    ArrayDeclarator,
    AssignmentExpression,
    BaseClassClause,
    BinaryExpression,
    BreakStatement,
    CallExpression,
    CaseStatement,
    CastExpression,
    CatchClause,
    CharLiteral,
    ClassSpecifier,
    CommaExpression,
    CompoundLiteralExpression,
    CompoundStatement,
    ConcatenatedString,
    ConditionClause,
    ConditionalExpression,
    ContinueStatement,
    Declaration,
    DeclarationList,
    Decltype,
    DeleteExpression,
    DestructorName,
    DoStatement,
    EnumSpecifier,
    Enumerator,
    ExpressionStatement,
    False,
    FieldDeclaration,
    FieldDesignator,
    FieldExpression,
    FieldIdentifier,
    FieldInitializer,
    FoldExpression,
    ForRangeLoop,
    ForStatement,
    FriendDeclaration,
    FunctionDeclarator,
    FunctionDefinition,
    GenericExpression,
    GotoStatement,
    Identifier,
    IfStatement,
    InitDeclarator,
    InitializerList,
    InitializerPair,
    LabeledStatement,
    LambdaCaptureInitializer,
    LambdaExpression,
    LinkageSpecification,
    NamespaceAliasDefinition,
    NamespaceDefinition,
    NamespaceIdentifier,
    NewExpression,
    Null,
    NumberLiteral,
    OperatorCast,
    OperatorName,
    OptionalParameterDeclaration,
    OptionalTypeParameterDeclaration,
    ParameterDeclaration,
    ParameterList,
    ParameterPackExpansion,
    ParenthesizedDeclarator,
    ParenthesizedExpression,
    PlaceholderTypeSpecifier,
    PointerDeclarator,
    PointerExpression,
    PrimitiveType,
    QualifiedIdentifier,
    ReferenceDeclarator,
    ReturnStatement,
    SizedTypeSpecifier,
    SizeofExpression,
    StaticAssertDeclaration,
    StringLiteral,
    StructSpecifier,
    StructuredBindingDeclarator,
    SubscriptDesignator,
    SubscriptExpression,
    SwitchStatement,
    TemplateArgumentList,
    TemplateDeclaration,
    TemplateFunction,
    TemplateMethod,
    TemplateParameterList,
    TemplateTemplateParameterDeclaration,
    TemplateType,
    This,
    ThrowStatement,
    TranslationUnit,
    True,
    TryStatement,
    TypeDefinition,
    TypeDescriptor,
    TypeIdentifier,
    TypeParameterDeclaration,
    TypeQualifier,
    UnaryExpression,
    UnionSpecifier,
    UpdateExpression,
    UsingDeclaration,
    VariadicDeclarator,
    VariadicParameterDeclaration,
    VariadicTypeParameterDeclaration,
    WhileStatement,
}

impl Kind {
    pub fn is_class(self) -> bool {
        matches!(self, Self::StructSpecifier | Self::ClassSpecifier | Self::UnionSpecifier)
    }

    /// Whether it is a `struct`, `class`, `union` or `enum` specifier.
    pub fn is_tagged(self) -> bool {
        self.is_class() || self == Self::EnumSpecifier
    }

    pub fn is_parameter(self) -> bool {
        matches!(
            self,
            Self::ParameterDeclaration | Self::OptionalParameterDeclaration | Self::VariadicParameterDeclaration
        )
    }

    /// Whether it begins with a type and its specifiers.
    pub fn has_specifiers(self) -> bool {
        use Kind::*;
        self.is_parameter()
            || matches!(self, Declaration | FieldDeclaration | FunctionDefinition | TypeDefinition | TypeDescriptor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Field {
    Alternative,
    Argument,
    Arguments,
    Base,
    Body,
    Captures,
    Condition,
    Consequence,
    Declarator,
    DefaultValue,
    Designator,
    #[strum(serialize = "field")]
    Member,
    Function,
    Index,
    Indices,
    Initializer,
    Label,
    Left,
    Name,
    Operator,
    Parameters,
    Right,
    Size,
    Type,
    Update,
    Value,
}
