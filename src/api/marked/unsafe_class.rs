//! Which classes must never be built from what a client sends.

use super::mirror::{Mirror, Read};

/// What the models of well-known ORMs extend or implement.
const MODEL_BASES: [&str; 7] = [
    "Illuminate\\Database\\Eloquent\\Model",
    "Cake\\Datasource\\EntityInterface",
    "CodeIgniter\\Entity\\Entity",
    "Drupal\\Core\\Entity\\EntityInterface",
    "Propel\\Runtime\\ActiveRecord\\ActiveRecordInterface",
    "Yiisoft\\ActiveRecord\\ActiveRecordInterface",
    "yii\\db\\ActiveRecordInterface",
];

/// What the others mark theirs with.
const MODEL_ATTRIBUTES: [&str; 4] = [
    "Doctrine\\ORM\\Mapping\\Entity",
    "Doctrine\\ORM\\Mapping\\MappedSuperclass",
    "Doctrine\\ODM\\MongoDB\\Mapping\\Annotations\\Document",
    "Cycle\\Annotated\\Annotation\\Entity",
];

/// Who is calling, and with what request, is for the framework to say.
const FRAMEWORK_BASES: [(&str, &str); 3] = [
    ("Illuminate\\Contracts\\Auth\\Authenticatable", "it is a user"),
    ("Symfony\\Component\\Security\\Core\\User\\UserInterface", "it is a user"),
    ("Symfony\\Component\\HttpFoundation\\Request", "it is an HTTP request"),
];

/// The class's constructor, if a client may choose its arguments.
pub fn refuse_if_unsafe(class: &Mirror) -> Read<Mirror> {
    let reason = match (hazard(class)?, class.one("getconstructor")?) {
        (Some(hazard), _) => hazard,
        (None, Some(constructor)) if !constructor.all("getparameters")?.is_empty() => return Ok(constructor),
        (None, _) => "its constructor takes no arguments",
    };
    Err(format!(
        "{} cannot be built from a client's input, because {reason}. Take plain data, or mark the parameter #[Inject]",
        class.name()?
    )
    .into())
}

fn hazard(class: &Mirror) -> Read<Option<&'static str>> {
    if class.is("isinterface")? {
        return Ok(Some("it is an interface"));
    }
    for ancestor in class.lineage()? {
        if ancestor.is("isinternal")? {
            return Ok(Some("it is, or extends, a class of PHP or an extension"));
        }
        if is_model(&ancestor)? {
            return Ok(Some("it is an ORM model"));
        }
    }
    for (base, reason) in FRAMEWORK_BASES {
        if class.is_a(base)? {
            return Ok(Some(reason));
        }
    }
    Ok(if !class.is("isinstantiable")? {
        Some("it is abstract, or its constructor is not public")
    } else if class.member("method", "__destruct")?.is_some() {
        Some("it has a destructor")
    } else {
        None
    })
}

fn is_model(class: &Mirror) -> Read<bool> {
    for base in MODEL_BASES {
        if class.is_a(base)? {
            return Ok(true);
        }
    }
    for attribute in class.all("getattributes")? {
        let name = attribute.name()?;
        if MODEL_ATTRIBUTES.iter().any(|known| known.eq_ignore_ascii_case(&name)) {
            return Ok(true);
        }
    }
    let comment = class.text("getdoccomment")?;
    Ok(comment.contains("@ORM\\Entity") || comment.contains("@Entity"))
}
